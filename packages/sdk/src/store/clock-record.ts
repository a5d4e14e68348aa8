import { type ClockRecord, settledTime, withReading } from "@openmates/protocol";
import type { LocalData } from "./local-data.ts";

const NAME = "clock";
/** Longer than a weekend, so that few right readings are doubted. */
const LONGEST_STEP_SECONDS = 3 * 24 * 60 * 60;
/** The record is this coarse, so that most readings write nothing. */
const NOTE_SECONDS = 60;

async function stored(data: LocalData): Promise<ClockRecord | undefined> {
  const text = await data.getClear(NAME);
  return text === undefined ? undefined : JSON.parse(text);
}

/** What `now` comes to on this device without a leap that is in doubt, and whether to `noteClock` it. */
export async function readClock(data: LocalData, now: number): Promise<{ settled: number; isNews: boolean }> {
  const record = await stored(data);
  return {
    settled: settledTime(withReading(record, now, LONGEST_STEP_SECONDS)),
    isNews: !record || Math.abs(now - record.last) >= NOTE_SECONDS,
  };
}

export async function noteClock(data: LocalData, now: number): Promise<void> {
  await data.setClear([[NAME, JSON.stringify(withReading(await stored(data), now, LONGEST_STEP_SECONDS))]]);
}
