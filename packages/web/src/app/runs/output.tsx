import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { connectionState } from "../data/connection.ts";
import { call } from "../data/query.ts";
import { Command } from "../ui/message.tsx";
import { Problem, Scroller } from "../ui/parts.tsx";
import { type Blocks, KEPT_CHARACTERS, NO_BLOCKS, withText } from "./blocks.ts";
import type { RunAddress } from "./watched.ts";

const NEAR_END = 40;

/** What a run's agent says and does, as it happens. It keeps to the end unless the user has scrolled up. */
export function Output({ project, id }: RunAddress): JSX.Element {
  const [blocks, setBlocks] = useState<Blocks>(NO_BLOCKS);
  const [error, setError] = useState<Error>();
  const element = useRef<HTMLPreElement>(null);
  const connected = connectionState.value === "open";
  useEffect(() => {
    if (!connected) return;
    const stop = new AbortController();
    const onText = (text: string): unknown => stop.signal.aborted || setBlocks((kept) => withText(kept, text));
    setBlocks(NO_BLOCKS);
    setError(undefined);
    const input = { project, id, follow: true, last: KEPT_CHARACTERS };
    call("runs.logs", input, { onText, signal: stop.signal }).catch(setError);
    return () => stop.abort();
  }, [connected]);
  const scroller = element.current?.parentElement;
  const atEnd = !scroller || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END;
  useLayoutEffect(() => {
    if (atEnd) scroller?.scrollTo(0, scroller.scrollHeight);
  }, [blocks]);
  return (
    <Scroller label="Output" class="output">
      {blocks.length >= KEPT_CHARACTERS && (
        <p class="muted">
          For earlier output, run <Command name="runs.logs" input={{ id, project }} />.
        </p>
      )}
      <pre ref={element}>
        {blocks.kept.map(({ start, text }) => (
          <span key={start}>{text}</span>
        ))}
        {blocks.length === 0 && <span class="muted">No output yet.</span>}
      </pre>
      <Problem error={error} />
    </Scroller>
  );
}
