// Formatting of words and numbers for display.

// Control characters, lone surrogates, bidirectional controls and whitespace that would collapse.
const INVISIBLE_PATTERN =
  /[\p{Cc}\p{Cs}\u200b\u202a-\u202e\u2066-\u2069\ufeff]|[^\S ]|^ | $| (?= )/gu;

function escapeCharacter(character) {
  if (character === " ") return "␣";
  const code = character.charCodeAt(0);
  // Python's surrogateescape error handler maps undecodable bytes to this range.
  if (code >= 0xdc80 && code <= 0xdcff) return `\\x${(code - 0xdc00).toString(16)}`;
  return `\\u${code.toString(16).padStart(4, "0")}`;
}

/** Escape the invisible characters in `word`, so that distinct words look distinct. */
export const escapeInvisible = (word) => word.replace(INVISIBLE_PATTERN, escapeCharacter) || '""';

/** Return the query for one word, quoted if a URL or a text input would drop characters. */
export const toQuery = (word) => (escapeInvisible(word) === word ? word : JSON.stringify(word));

/** Return the word of a query that is wholly in quotes, or else the query. */
export function fromQuery(query) {
  try {
    return query.startsWith('"') ? JSON.parse(query) : query;
  } catch {
    return query;
  }
}

/** Join words in bidirectional isolates, so that right-to-left scripts cannot reorder them. */
export const joinIsolated = (words, separator) =>
  words.map((word) => `\u2068${escapeInvisible(word)}\u2069`).join(separator);

/** Format a number with a typographic minus sign, which is omitted if it rounds to zero. */
export const formatDecimal = (value, digits) =>
  value
    .toFixed(digits)
    .replace(/^-(?=.*[1-9])/, "−")
    .replace("-", "");

export const formatInteger = (value) => value.toLocaleString("en");

export const formatProbability = (value) => value.toPrecision(2);

export const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

/** Format a count with its noun, such as "1 word" or "1,200 words". */
export const formatCount = (count, noun) =>
  `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
