const ANY_REPLY = "Use your judgement";
const USUAL_REPLIES = ["Yes", "No", ANY_REPLY];

const ITEM = /^(\s*)(?:[-*•]|\(?(?:\d+|[a-z])[.)])\s+(\S.*)/i;
const ASKS_TO_CHOOSE = /\bwhich\b.*\?|^\W*which\b|\b(?:choose|pick|prefer|options?|alternatives?|one of)\b/i;
const OPEN_QUESTION = /^\W*(?:what|how|where|who|when)\b.*\?|\bor\b.*\?/i;
const TAKES_NO_YES = /^\W*(?:which|what|how(?! about)|where|who|why)\b/i;
/** Such as "Should I:", which each item completes. */
const UNFINISHED_QUESTION = /^\W*(?:should|shall|do|would)\b.*\b(?:I|we|to|rather|like|want):/i;

/** The last list in a text, with each item's further lines joined to it, and the sentences around it. */
function lastList(text: string): { before: string; items: string[]; after: string[] } {
  let list = { before: "", items: [] as string[], after: [] as string[] };
  let depth = 0;
  for (const line of text.split("\n").filter((one) => one.trim())) {
    const [, indent = "", item] = ITEM.exec(line) ?? [];
    const isOpen = list.items.length > 0 && list.after.length === 0;
    if (isOpen && line.search(/\S/) > depth) list.items.push(`${list.items.pop()} ${line.trim()}`);
    else if (!item) list.after.push(...line.trim().split(/(?<=[.?!])\s+/));
    else if (isOpen) list.items.push(item.trim());
    else {
      list = { before: list.after.at(-1) ?? "", items: [item.trim()], after: [] };
      depth = indent.length;
    }
  }
  return list;
}

/** The choices that a question lists, whole, or else the usual answers. A list may as well be a plan, or findings. */
export function quickReplies(question: string): string[] {
  const { before, items, after } = lastList(question);
  const closing = after.findLast((sentence) => sentence.includes("?"));
  if (items.length < 2) return closing && TAKES_NO_YES.test(closing) ? [ANY_REPLY] : USUAL_REPLIES;
  if (!closing && UNFINISHED_QUESTION.test(before)) return items;
  if (items.every((item) => item.endsWith("?"))) return USUAL_REPLIES;
  const offersChoices = closing
    ? ASKS_TO_CHOOSE.test(closing) || /\b(?:options|alternatives|choices)\b/i.test(before)
    : ASKS_TO_CHOOSE.test(before) || OPEN_QUESTION.test(before);
  return offersChoices ? items : USUAL_REPLIES;
}
