import { count, type Inbox, operation } from "@openmates/sdk";

export const inbox = operation({
  description: "List what waits for you in all your projects: reviews, questions and overdue work",
  access: "read",
  input: () => ({ limit: count("At most this many") }),
  run: async (input, context): Promise<Inbox> => (await import("../inbox/list.ts")).listInbox(input, context),
});
