import { expect, test } from "vitest";
import { quickReplies } from "../src/app/runs/quick-replies.ts";

const LONG =
  "Keep the old table, copy its rows across in batches overnight, and drop it once a week has passed quietly";

test.each([
  [`Which way?\n1. ${LONG}\n2. Drop it now`, [LONG, "Drop it now"]],
  ["How should dates look?\r\n- ISO,\r\n  with a zone\r\n\r\n- Local\r\nI lean to ISO.", ["ISO, with a zone", "Local"]],
  ["I see two ways.\na) Redis\nb) Postgres\nWhich do you want?", ["Redis", "Postgres"]],
  ["Should I:\n(a) rebase?\n(b) merge?", ["rebase?", "merge?"]],
  ["So far:\n- read it\n- ran it\nPick one:\n* 1\n* 2\n* 3\n* 4\n* 5\n* 6", ["1", "2", "3", "4", "5", "6"]],
])("a question's choices are offered whole: %j", (question, choices) => {
  expect(quickReplies(question)).toEqual(choices);
});

test.each([
  "My plan:\n- Add the column\n- Drop the table\nShall I go ahead?",
  "Is this plan fine?\n1. Add the column\n2. Drop the table",
  "Here is what I will do, which takes a day:\n1. Add the column\n2. Drop the table",
  "Which of these can you tell me?\n- Who owns it?\n- When is it due?",
  "May I delete it?",
])("a list that is no choice is not offered: %j", (question) => {
  expect(quickReplies(question)).toEqual(["Yes", "No", "Use your judgement"]);
});

test.each(["Which gate?", "I found no port in the settings. What should it be?"])(
  "%j takes no yes or no",
  (question) => {
    expect(quickReplies(question)).toEqual(["Use your judgement"]);
  },
);
