import { hash, randomBytes, timingSafeEqual } from "node:crypto";

const digest = (text: string): Buffer => hash("sha256", text, "buffer");

export const newSecret = (): string => randomBytes(32).toString("base64url");

export const isSame = (given: string, secret: string): boolean => timingSafeEqual(digest(given), digest(secret));
