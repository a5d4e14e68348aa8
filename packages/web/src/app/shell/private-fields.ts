// A browser writes what is typed to its profile, in the clear, to restore a tab or to suggest it again.
// It leaves out the fields whose autocomplete is off, so that is the default for every field of the page.
import { options } from "preact";

const next = options.vnode;

options.vnode = (vnode) => {
  if (vnode.type === "input" || vnode.type === "textarea")
    (vnode.props as { autocomplete?: string }).autocomplete ??= "off";
  next?.(vnode);
};
