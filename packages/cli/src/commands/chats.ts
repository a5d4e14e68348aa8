import { AI_NAMES, OpenMatesError } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { type Commands, fromOperations, type OutputOf } from "../core/command.ts";
import { stoppableStream } from "../core/streaming.ts";
import { table } from "../terminal/table.ts";
import { block, line, lines, localTime, paragraphs } from "../terminal/text.ts";

type Turn = OutputOf<"chats.show">["turns"][number];

const ENDINGS = { answering: "Still answering.", stopped: "Stopped.", interrupted: "Interrupted.", failed: "Failed." };

const short = (id: string): string => id.slice(0, 8);

function turnText({ number, request, assistant, task_id, reply, state, error }: Turn, cli: Cli): string {
  return lines(
    cli.out.paint("cyan", `${number}. To ${AI_NAMES[assistant]}`),
    block(request, "> "),
    block(reply.trimEnd()),
    state !== "done" && line(error?.message ?? ENDINGS[state]),
    task_id && `Its task: ${cli.command("tasks.show", { id: task_id })}`,
  );
}

export const chatCommands: Commands = fromOperations({
  "chats.send": {
    examples: ['chats send "What is overdue?"', 'chats send "Make those urgent" --id 5f3a'],
    async run(values, cli) {
      const chat = await cli.call("chats.send", values, stoppableStream(cli));
      const error = chat.turns.at(-1)?.error;
      if (error) throw new OpenMatesError(error.code, error.message, error);
      return chat;
    },
    print: ({ chat_id }, cli) => `To go on: ${cli.command("chats.send", { message: null, id: short(chat_id) })}`,
  },
  "chats.list": {
    async print({ chats, complete }, { out }) {
      if (chats.length === 0) return "No conversations.";
      const listed = await table(out, chats, [
        { heading: "ID", text: ({ chat_id }) => short(chat_id), colour: () => "cyan" },
        { heading: "LAST REQUEST", text: ({ updated_at }) => localTime(updated_at) },
        { heading: "TITLE", text: ({ title }) => title, least: 20 },
      ]);
      return lines(listed, !complete && "There are more. Use --limit.");
    },
  },
  "chats.show": { print: ({ turns }, cli) => paragraphs(turns.map((turn) => turnText(turn, cli))) },
  "chats.stop": {
    print: ({ turns }) =>
      turns.some(({ state }) => state === "answering") ? "Asked to stop." : "Its answers have all ended.",
  },
  "chats.delete": { print: ({ title }) => `Erased the conversation "${line(title)}".` },
});
