import { CircleAlert, CirclePause, MessageCircleQuestion } from "lucide-preact";
import type { JSX } from "preact";
import { can } from "../data/connection.ts";
import { clearOnceSent, draft } from "../data/drafts.ts";
import { canWrite } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { resumeAssistant, useIdleAssistant } from "../runs/progress.tsx";
import { askForm } from "../ui/dialog.tsx";
import { DraftArea } from "../ui/form.tsx";
import { Callout } from "../ui/parts.tsx";
import type { Item } from "../ui/vocabulary.ts";

const hasAssistant = (): boolean => can("assistant.show");

async function answer(task: Item): Promise<void> {
  const kept = draft(`answer ${task.task_id}`);
  const fields = <DraftArea kept={kept} label="Your answer" name="message" required />;
  const action = hasAssistant() ? "Answer and go on" : "Answer";
  const form = { title: "Answer OpenMates", text: task.blocked_reason, fields, action };
  const sent = await askForm(form, ({ message }) =>
    clearOnceSent(kept, act("tasks.activity.add", { id: task.task_id, message })),
  );
  if (sent && hasAssistant()) resumeAssistant(task);
}

/** Why OpenMates has stopped on its task, and the way to go on. */
export function AssistantState({ task }: { task: Item }): JSX.Element | null {
  const isIdle = useIdleAssistant([task]);
  const offer = (label: string, run: (own: Item) => unknown) => canWrite.value && { label, run: () => run(task) };
  const start = (label: string) => hasAssistant() && offer(label, resumeAssistant);
  const elsewhere = !hasAssistant() && " It goes on only when it is started on a computer.";
  if (task.status === "blocked") {
    return (
      <Callout tone="warn" icon={MessageCircleQuestion} action={offer("Answer", answer)}>
        <strong>OpenMates waits for you.</strong> <span class="plain">{task.blocked_reason}</span>
        {elsewhere}
      </Callout>
    );
  }
  if (task.status === "failed") {
    return (
      <Callout tone="bad" icon={CircleAlert} action={start("Try again")}>
        OpenMates could not finish this. The activity says why.{elsewhere}
      </Callout>
    );
  }
  return isIdle(task) ? (
    <Callout tone="warn" icon={CirclePause} action={start("Start")}>
      OpenMates is not working on this.{elsewhere}
    </Callout>
  ) : null;
}
