/** Builds a value when it is first needed. Start-up is most of a command's time. */
export function lazy<T extends object>(build: () => T): () => T {
  let value: T | undefined;
  return () => {
    value ??= build();
    return value;
  };
}
