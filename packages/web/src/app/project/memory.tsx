import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { project } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { Document } from "../ui/document.tsx";
import { unhidden } from "../ui/format.ts";
import { Command } from "../ui/message.tsx";
import { Button, Callout, Problem, Section } from "../ui/parts.tsx";
import { useUnread } from "../ui/unread.ts";

export function Memory(): JSX.Element {
  const { data, error } = useQuery("memory.show", {});
  const memory = data?.memory;
  const hash = memory?.needs_approval && can("memory.approve") ? memory.hash : undefined;
  const [changed, markRead] = useUnread(hash);
  return (
    <Section title="Memory">
      <p class="muted">
        What every agent is told about this project. <Command name="memory.sync" /> keeps it in step with CLAUDE.md and
        AGENTS.md.
      </p>
      <Problem error={error} />
      {memory && hash && (
        <Callout
          tone="warn"
          action={{ label: "Approve", run: () => act("memory.approve", { hash }), disabled: changed }}
        >
          {memory.text
            ? `This text, by ${memory.authors.join(", ")}, reaches no agent on this computer until you approve it.`
            : `The memory was emptied by ${memory.authors.join(", ")}. Until you approve that, agents on this computer get this text.`}
          <pre>{unhidden(memory.text || (memory.approved_text ?? ""))}</pre>
          {changed && (
            <Button class="small" onClick={markRead}>
              It has changed, and I have read it again
            </Button>
          )}
        </Callout>
      )}
      {memory && (
        <div class="panel">
          <Document
            id={project.value?.project_id ?? ""}
            name="memory"
            text={memory.text}
            save={(text, textBase) => call("memory.edit", { text, textBase })}
          />
        </div>
      )}
    </Section>
  );
}
