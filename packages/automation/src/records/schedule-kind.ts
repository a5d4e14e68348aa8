// These stand apart from the schema, so that a command can name them without loading it.

export const SCHEDULE_KIND = "schedule";
export const MOST_DESCRIPTION = 20_000;
