import { GRANTED_AIS } from "@openmates/protocol/vocabulary";
import { draftOperations, isEligible, operation } from "@openmates/sdk";

/** What the screens call on every backend, and no other front end has. */
export const pageOperations = {
  ...draftOperations,
  "agents.assignable": operation({
    description: "List the agents that this account has earned the right to assign tasks to",
    async run(_, { session }): Promise<string[]> {
      const assignable: string[] = [];
      for (const ai of GRANTED_AIS) if (await isEligible(session, ai, { sync: false })) assignable.push(ai);
      return assignable;
    },
  }),
};
