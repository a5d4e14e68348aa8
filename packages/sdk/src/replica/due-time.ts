export const SCHEDULE_KIND = "schedule";
