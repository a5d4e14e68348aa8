// It stands apart from the schema, so that the inbox can name it without loading that.
export const RUN_KIND = "run";
