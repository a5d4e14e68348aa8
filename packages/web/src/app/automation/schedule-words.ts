import type { Schedule } from "@openmates/automation/types";
import { AI_NAMES } from "@openmates/protocol/vocabulary";
import { dotted, inWords } from "../ui/format.ts";

export const timingOf = ({ when, cron, zone }: Schedule): string => inWords(cron ? `${when} (${zone})` : when);

export const workerOf = ({ agent, model, skill, assignee_name }: Schedule): string =>
  dotted(agent && AI_NAMES[agent], model, skill, assignee_name);
