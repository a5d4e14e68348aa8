import { MessageSquare } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../data/query.ts";
import { withParams } from "../data/route.ts";
import { More, Section, Time } from "../ui/parts.tsx";

const AT_FIRST = 20;

export function Conversations({ every }: { every: number }): JSX.Element | null {
  const [limit, setLimit] = useState(AT_FIRST);
  const { chats = [], complete } = useQuery("chats.list", { limit }, { keep: true, every }).data ?? {};
  if (chats.length === 0) return null;
  return (
    <Section title="Your conversations">
      <div class="rows compact">
        {chats.map(({ chat_id: id, title, updated_at }) => (
          <a key={id} class="row related" href={withParams({ id })}>
            <MessageSquare />
            <span class="grow clip">{title}</span>
            <Time at={updated_at} />
          </a>
        ))}
      </div>
      <More when={!complete} onClick={() => setLimit(limit * 2)} />
    </Section>
  );
}
