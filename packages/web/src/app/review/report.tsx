import type { ReportContent, Review } from "@openmates/automation/types";
import { CircleCheck, CircleHelp, CircleX, Loader } from "lucide-preact";
import type { JSX } from "preact";
import { canWrite } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Message } from "../ui/message.tsx";
import { Callout, Note, Section } from "../ui/parts.tsx";

function Points({ title, points }: { title: string; points: string[] }): JSX.Element | null {
  if (points.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class="points">
        {points.map((point) => (
          <li key={point}>
            <Markdown text={point} />
          </li>
        ))}
      </ul>
    </div>
  );
}

function Content({ summary, changes, criteria, how_to_verify: steps }: ReportContent): JSX.Element {
  return (
    <>
      <Markdown text={summary} />
      <Points title="What changed" points={changes} />
      {criteria.length > 0 && <h3>Criteria</h3>}
      {criteria.map(({ text, met, evidence }) => {
        const [Icon, tone, verdict] = met
          ? [CircleCheck, "good", "Met"]
          : met === null
            ? [CircleHelp, "warn", "Unknown"]
            : [CircleX, "bad", "Not met"];
        return (
          <div key={text} class={`evidence ${tone}`}>
            <Icon role="img" aria-label={verdict} />
            <div class="grow">
              <strong>{text}</strong>
              <Markdown text={evidence} />
            </div>
          </div>
        );
      })}
      <Points title="How to verify" points={steps} />
    </>
  );
}

export function Report({ review: { report, task } }: { review: Review }): JSX.Element {
  const retry = () => act("tasks.review", { id: task.task_id, retry: true });
  return (
    <Section title="Verification report">
      {report.state === "making" && <Note tone="note" icon={Loader} text="The report is being written." />}
      {report.state === "failed" && (
        <Callout tone="warn" action={canWrite.value && { label: "Try again", run: retry }}>
          <strong>There is no report.</strong> <Message text={report.error} />
        </Callout>
      )}
      {report.content && (
        <>
          <p class="muted">
            Written by {report.written_by ?? "a model"}. It is the model's own account, and nothing in it is checked.
          </p>
          <div class="panel stack report">
            <Content {...report.content} />
          </div>
        </>
      )}
    </Section>
  );
}
