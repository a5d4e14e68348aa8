// A page's body, as Notion's enhanced Markdown.
import type { Client } from "@notionhq/client";

export type PageBody = Awaited<ReturnType<Client["pages"]["retrieveMarkdown"]>>;

/** The address of a file in a page is signed anew at each reading. */
const FILE_SIGNATURE = /\?X-Amz-[^\s)">]*/g;

/** Tags that hold all there is to their block. Any other stands for something that is kept elsewhere, or is new to us. */
const SELF_CONTAINED =
  /^(br|span|empty-block|callout|details|summary|columns?|table|colgroup|col|tr|td|table_of_contents|mention-[a-z-]+)$/;

/** Matches code and escapes in order to pass over them, and captures a tag's name. */
const TAG = /^[ \t]*(`{3,})[^`\n]*$[\s\S]*?(?:^[ \t]*\1[ \t]*$|(?![\s\S]))|\\.|`[^`\n]+`|<\/?([a-z][\w-]*)(?=[\s/>])/gm;

/** Notion does not escape a code block's text, so backticks there could hide these from `TAG`. */
const PLACEHOLDER = /^\t*<(unknown) url="/m;
const UPLOADED_IMAGE = /^\t*!\[[^\n]*?\]\((?!https?:)/m;

export const bodyOf = ({ markdown }: PageBody): string => markdown.replace(FILE_SIGNATURE, "");

/** What replacing this body would destroy, in words. Notion gives no flag for a block that it has no Markdown for. */
export function irreplaceableIn(body: PageBody): string | undefined {
  const { markdown } = body;
  const names = Array.from(markdown.matchAll(TAG), ([, , name]) => name);
  const tag = PLACEHOLDER.exec(markdown)?.[1] ?? names.find((name) => name && !SELF_CONTAINED.test(name));
  if (tag) return tag === "unknown" ? "a bookmark, an embed or a similar block" : `a block of the kind "${tag}"`;
  if (bodyOf(body) !== markdown || UPLOADED_IMAGE.test(markdown)) return "a file";
  return body.truncated || body.unknown_block_ids.length > 0 ? "blocks that cannot be read" : undefined;
}

/** Keeps other tags as text. Notion would take `<page url="…">` as an order to move that page here. */
export function asBody(description: string): string {
  return description.replace(TAG, (all, _, name?: string) => (name && !SELF_CONTAINED.test(name) ? `\\${all}` : all));
}
