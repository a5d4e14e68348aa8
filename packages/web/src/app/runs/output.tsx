import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { link } from "../data/connection.ts";
import { call } from "../data/query.ts";
import { Problem, Scroller } from "../ui/parts.tsx";
import type { RunAddress } from "./row.tsx";

const KEPT_CHARACTERS = 200_000;
const NEAR_END = 40;

/** What a run's agent says and does, as it happens. It keeps to the end unless the user has scrolled up. */
export function Output({ project, id }: RunAddress): JSX.Element {
  const [text, setText] = useState("");
  const [error, setError] = useState<Error>();
  const element = useRef<HTMLPreElement>(null);
  const connected = link.value === "open";
  useEffect(() => {
    if (!connected) return;
    const stop = new AbortController();
    const onText = (more: string): unknown =>
      stop.signal.aborted || setText((kept) => (kept + more).slice(-KEPT_CHARACTERS));
    setText("");
    setError(undefined);
    call("runs.logs", { project, id, follow: true }, { onText, signal: stop.signal }).catch(setError);
    return () => stop.abort();
  }, [connected]);
  const scroller = element.current?.parentElement;
  const atEnd = !scroller || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END;
  useLayoutEffect(() => {
    if (atEnd) scroller?.scrollTo(0, scroller.scrollHeight);
  }, [text]);
  return (
    <Scroller label="Output" class="output">
      {text.length === KEPT_CHARACTERS && <p class="muted">Earlier output is in: openmates runs logs</p>}
      <pre ref={element}>{text || <span class="muted">No output yet.</span>}</pre>
      <Problem error={error} />
    </Scroller>
  );
}
