import { deriveKey, type Key } from "@openmates/crypto";
import { fail } from "@openmates/protocol";
import { generateMnemonic, mnemonicToEntropy, validateMnemonic } from "@scure/bip39";
import { wordlist } from "@scure/bip39/wordlists/english.js";

const PHRASE_BITS = 256;
const PHRASE_WORDS = 24;

export function newPhrase(): string {
  return generateMnemonic(wordlist, PHRASE_BITS);
}

/** The seed of the device that a phrase is. Case, numbering, commas and line breaks do not matter. */
export function phraseSeed(typed: string): Key {
  const words =
    typed
      .slice(0, 4096)
      .normalize("NFKD")
      .toLowerCase()
      .match(/\p{L}+/gu) ?? [];
  if (words.length !== PHRASE_WORDS) {
    fail("INVALID_INPUT", `A recovery phrase has ${PHRASE_WORDS} words, and this has ${words.length}.`);
  }
  // Errors end up in logs, so they name a word's place and never the word.
  const unknown = words.findIndex((word) => !wordlist.includes(word));
  if (unknown >= 0) fail("INVALID_INPUT", `Word ${unknown + 1} of the recovery phrase is misspelt.`);
  const phrase = words.join(" ");
  if (!validateMnemonic(phrase, wordlist))
    fail("INVALID_INPUT", "A word of the recovery phrase is wrong or out of order.");
  return deriveKey(mnemonicToEntropy(phrase, wordlist), "recovery seed");
}
