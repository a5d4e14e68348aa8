import type { CallOptions } from "@openmates/host";
import { block } from "../terminal/text.ts";
import { type Cli, INTERRUPTED } from "./cli.ts";

/** Shows a model's text as it comes. It is as untrusted as stored text, and `--json` keeps stdout for its one value. */
export function streamTo(cli: Cli): (text: string) => void {
  return (text) => {
    // A CRLF can be split between two pieces.
    if (!cli.json) cli.out.write(block(text.replaceAll("\r", "")));
  };
}

/** For a call that may start long work. From its first text on, Ctrl-C lets it wind up instead of ending the program. */
export function stoppableStream(cli: Cli): CallOptions {
  const controller = new AbortController();
  const write = streamTo(cli);
  let interruption: AbortSignal | undefined;
  return {
    signal: controller.signal,
    onText(text) {
      interruption ??= cli.interruption();
      interruption.onabort ??= () => {
        process.exitCode = INTERRUPTED;
        controller.abort();
      };
      write(text);
    },
  };
}
