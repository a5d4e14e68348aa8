import type { ProjectView } from "../replica/view.ts";

/** Keeps what `read` finds in a view until its log grows. */
export function perHead<T>(read: (view: ProjectView) => Promise<T>): (view: ProjectView) => Promise<T> {
  const cache = new WeakMap<ProjectView, { seq: number; value: T }>();
  return async (view) => {
    const { seq } = await view.log.head();
    const known = cache.get(view);
    if (known?.seq === seq) return known.value;
    const value = await read(view);
    cache.set(view, { seq, value });
    return value;
  };
}
