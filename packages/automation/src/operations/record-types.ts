import { ACTIVE_COPY, COMPUTER } from "../computer/description.ts";
import { MEMORY } from "../records/memory.ts";
import { ORDERS, OUTPUT, RUN } from "../records/run.ts";
import { OCCURRENCE, SCHEDULE } from "../records/schedule.ts";
import { SKILL } from "../records/skill.ts";
import { SPLIT } from "../records/split.ts";
import { REPORT } from "../review/record.ts";

/** Every kind of record that this package declares. */
export const RECORD_TYPES = [
  RUN,
  ORDERS,
  OUTPUT,
  REPORT,
  SPLIT,
  COMPUTER,
  ACTIVE_COPY,
  MEMORY,
  SKILL,
  SCHEDULE,
  OCCURRENCE,
];
