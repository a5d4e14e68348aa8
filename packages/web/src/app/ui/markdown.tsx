import MarkdownIt from "markdown-it";
import { type ComponentChildren, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { pathTo, project } from "../data/projects.ts";
import { OutLink } from "./parts.tsx";

const parser = new MarkdownIt({ breaks: true, linkify: true });
// Otherwise a file such as setup.py would become a link.
parser.linkify.set({ fuzzyLink: false });

type Token = ReturnType<typeof parser.parse>[number];

/** Longer text is shown plain, since it could make more elements than a page can draw. */
const LONGEST_FORMATTED = 200_000;
/** Formatting inside this many others is left off, which keeps the stack shallow. */
const DEEPEST = 40;
/** The page's own headings come first. */
const HEADING_OFFSET = 2;
const TICK_BOX = /^\[([ xX])\] /;

const ownKeys = (): string => project.value?.keys.join("|") ?? "TASK";

function withTaskLinks(text: string): ComponentChildren {
  return text
    .split(new RegExp(`\\b((?:${ownKeys()})-\\d+)\\b`))
    .map((piece, index) => (index % 2 ? <a href={pathTo(`task/${piece}`)}>{piece}</a> : piece));
}

function container(token: Token, children: ComponentChildren[]): ComponentChildren {
  const { type, tag, hidden } = token;
  if (hidden) return children;
  if (type === "link_open") return <OutLink href={String(token.attrGet("href"))}>{children}</OutLink>;
  if (type === "heading_open")
    return h(
      `h${Math.min(6, Number(tag[1]) + HEADING_OFFSET)}`,
      { "aria-level": token.attrGet("level") ?? undefined },
      children,
    );
  // It may scroll sideways, which a keyboard can do only with the focus.
  if (tag === "table") return h(tag, { tabIndex: 0 }, children);
  // The parser chose the tag and these two attributes: a list's first number, and a cell's alignment.
  return h(tag, { start: token.attrGet("start") ?? undefined, style: token.attrGet("style") ?? undefined }, children);
}

function inline({ children }: Token, startsItem: boolean): ComponentChildren {
  const [first] = children ?? [];
  const mark = startsItem && first?.type === "text" ? TICK_BOX.exec(first.content)?.[1] : undefined;
  if (first && mark) first.content = first.content.replace(TICK_BOX, "");
  const box = mark && (
    <input type="checkbox" checked={mark !== " "} disabled aria-label={mark === " " ? "Open" : "Done"} />
  );
  return [box, build(children ?? [])];
}

function leaf(token: Token, inLink: boolean): ComponentChildren {
  const { type, tag, content } = token;
  if (tag === "br" || tag === "hr") return h(tag, null);
  if (type === "code_inline") return <code>{content}</code>;
  if (tag === "code") return <pre>{content}</pre>;
  if (inLink) return content;
  const source = type === "image" && String(token.attrGet("src"));
  // Loading it would tell its host who is reading, and when.
  return source ? <OutLink href={source}>Image: {content || source}</OutLink> : withTaskLinks(content);
}

/** People choose a heading by its size. A screen reader is given levels with no gap, from under the page's title. */
function withLevels(tokens: Token[]): Token[] {
  const above: string[] = [];
  for (const token of tokens) {
    if (token.type !== "heading_open") continue;
    while ((above.at(-1) ?? "") >= token.tag) above.pop();
    token.attrSet("level", String(above.push(token.tag) + 1));
  }
  return tokens;
}

/** Builds elements from tokens, so that no text is ever parsed as HTML. */
function build(tokens: Token[]): ComponentChildren[] {
  const top: ComponentChildren[] = [];
  const open: { token: Token; children: ComponentChildren[] }[] = [];
  const add = (child: ComponentChildren): unknown => (open.at(-1)?.children ?? top).push(child);
  const isInLink = (): boolean => open.some(({ token }) => token.type === "link_open");
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 1) {
      if (++depth <= DEEPEST) open.push({ token, children: [] });
    } else if (token.nesting === -1) {
      const closed = depth-- <= DEEPEST && open.pop();
      if (closed) add(container(closed.token, closed.children));
    } else if (token.type === "inline") add(inline(token, tokens[index - 2]?.type === "list_item_open"));
    else add(leaf(token, isInLink()));
  }
  return top;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  const content = useMemo(
    () => (text.length > LONGEST_FORMATTED ? <p class="plain">{text}</p> : build(withLevels(parser.parse(text, {})))),
    [text, ownKeys()],
  );
  return <div class="markdown">{content}</div>;
}
