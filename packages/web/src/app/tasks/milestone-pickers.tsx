import { CircleOff, Gauge, Milestone } from "lucide-preact";
import { useQuery } from "../data/query.ts";
import { inWords } from "../ui/format.ts";
import { type Option, pick } from "../ui/picker.tsx";

export interface ChosenMilestone {
  /** Its UUID, or `none`. */
  id: string;
  name: string;
}

export const NO_MILESTONE: ChosenMilestone = { id: "none", name: "No milestone" };

const USUAL_ESTIMATES = ["1", "2", "3", "5", "8", "13"];

export function pickMilestone(
  anchor: Element | null | undefined,
  label: string,
  chosen?: string | null,
): Promise<ChosenMilestone | undefined> {
  function useOptions(): Option<ChosenMilestone>[] {
    const { milestones = [] } = useQuery("milestones.list", {}).data ?? {};
    return [
      ...milestones.map(({ milestone_id: id, name, state }) => ({
        value: { id, name },
        label: name,
        icon: <Milestone />,
        hint: state !== "open" && inWords(state),
        checked: id === chosen,
      })),
      { value: NO_MILESTONE, label: NO_MILESTONE.name, icon: <CircleOff /> },
    ];
  }
  return pick({ label, anchor, useOptions });
}

/** A number as text, or `none`. */
export function pickEstimate(anchor: Element | null | undefined, chosen?: number | null): Promise<string | undefined> {
  const useOptions = (typed: string): Option<string>[] => [
    ...[...new Set([...(/^[\d.]/.test(typed) ? [typed] : []), ...USUAL_ESTIMATES])].map((value) => ({
      value,
      label: value,
      icon: <Gauge />,
      checked: Number(value) === chosen,
    })),
    { value: "none", label: "No estimate", icon: <CircleOff /> },
  ];
  return pick({ label: "Estimate, as any number", anchor, useOptions });
}
