// What the terminal and the board both say of `projects.heads`.

export const HEAD_STATES = {
  confirmed: "Confirmed",
  waiting: "Not yet",
  disputed: "Signed another history",
};

export const WHY_WAITING =
  "A device confirms by itself once it is used. If one is in use and still has not, the relay may be hiding the removal from it.";

export const RELAY_HEADS = {
  ok: undefined,
  too_old: "The relay is too old to keep heads, so a device confirms only when it next writes.",
  unreachable: "The relay is out of reach, so this is what was last known.",
};
