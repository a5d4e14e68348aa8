/** Raised when an older release could no longer read a JSON export rightly. */
export const EXPORT_VERSION = 1;
