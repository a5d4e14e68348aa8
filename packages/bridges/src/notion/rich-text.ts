import type { RichTextItemResponse, UpdatePageParameters } from "@notionhq/client";
import { ServiceFault } from "../tracker/requests.ts";

const PIECE_CHARACTERS = 2000;
const MOST_PIECES = 100;
/** A page shows no more of one property's mentions than this. */
const MOST_MENTIONS = 25;

type Value = NonNullable<UpdatePageParameters["properties"]>[string];
type Piece = Extract<Value, { rich_text: unknown }>["rich_text"][number];

function withinLimit(pieces: Piece[]): Piece[] {
  if (pieces.length <= MOST_PIECES) return pieces;
  throw new ServiceFault("refused", "A Notion property holds at most 200,000 characters, in 100 pieces.");
}

/** Plain text in the pieces that Notion takes. No character is cut in two. */
export function richText(text: string): Piece[] {
  const pieces: Piece[] = [];
  for (let start = 0; start < text.length; ) {
    const content = text.slice(start, start + PIECE_CHARACTERS).replace(/(?<=.)[\ud800-\udbff]$/s, "");
    pieces.push({ text: { content } });
    start += content.length;
  }
  return withinLimit(pieces);
}

export const plainTextOf = (items: RichTextItemResponse[]): string => items.map((item) => item.plain_text).join("");

export function textOf(items: RichTextItemResponse[]): string {
  return items.map(({ plain_text: text, href }) => (href && href !== text ? `[${text}](${href})` : text)).join("");
}

const isPlain = ({ type, href, annotations }: RichTextItemResponse): boolean =>
  type === "text" && !href && Object.values(annotations).every((value) => !value || value === "default");

function wouldDestroy(what: string): never {
  throw new ServiceFault("refused", `Its text holds ${what} that a new text would destroy. Edit it in Notion.`);
}

function sentBack(item: RichTextItemResponse): Piece {
  const { annotations } = item;
  if (item.type === "text") return { text: item.text, annotations };
  if (item.type === "equation") return { equation: item.equation, annotations };
  const { mention } = item;
  if (mention.type === "user") return { mention: { user: { id: mention.user.id } }, annotations };
  if (mention.type === "link_mention" || mention.type === "link_preview") return wouldDestroy("a link preview");
  return { mention, annotations } as Piece;
}

/**
 * A property's new text, with the links, mentions and formatting of each piece whose text is still there.
 * @param read - How the property is read as text.
 */
export function editedText(before: RichTextItemResponse[], text: string, read: typeof textOf): Piece[] {
  if (before.filter(({ type }) => type === "mention").length >= MOST_MENTIONS) wouldDestroy("further mentions");
  const pieces: Piece[] = [];
  let done = 0;
  for (const [index, item] of before.entries()) {
    if (isPlain(item)) continue;
    const own = read([item]);
    // The text before it tells it apart from the same word elsewhere.
    const previous = before[index - 1];
    const lead = previous && isPlain(previous) ? previous.plain_text.slice(-20) : "";
    const afterLead = text.indexOf(lead + own, done);
    const at = afterLead < 0 ? text.indexOf(own, done) : afterLead + lead.length;
    if (at < 0) continue;
    pieces.push(...richText(text.slice(done, at)), sentBack(item));
    done = at + own.length;
  }
  return withinLimit([...pieces, ...richText(text.slice(done))]);
}
