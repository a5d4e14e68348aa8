import type { Role } from "@openmates/protocol/vocabulary";
import { act } from "../data/query.ts";
import { askForm } from "../ui/dialog.tsx";
import { Input } from "../ui/form.tsx";

export function admit(inviteId: string, role: Role | null): Promise<unknown> {
  if (role !== "owner") return act("projects.admit", { code: inviteId });
  const text = "Once they have answered, their computer shows a short code. Ask them for it.";
  const fields = <Input label="Their code" name="code" class="mono" required />;
  return askForm({ title: "Admit an owner", text, fields, action: "Admit" }, ({ code = "" }) =>
    act("projects.admit", { code }),
  );
}
