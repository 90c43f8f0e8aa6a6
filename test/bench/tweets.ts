export const NOW = 1_800_000_000_000;

const WORDS = 'space archive event batch stream index commit lease grid query rollback handler tweet unit'.split(' ');
const TEXTS = WORDS.map((_, serial) =>
  Array.from({ length: 22 }, (_, place) => WORDS[(serial * 7 + place * place) % WORDS.length]).join(' '),
);

/** A made-up tweet of about 290 bytes as JSON. It goes through JSON so that its strings are its own, as a feed's are. */
export function tweetOf(serial, Processed = true, Timestamp = NOW - 3_600_000 + (serial % 1_000_000)) {
  const Text = TEXTS[serial % TEXTS.length];
  const Id = String(1_500_000_000_000 + serial);
  const tweet = {
    Id,
    Text,
    FromUser: `user${serial % 5000}`,
    Lang: 'en',
    Retweets: serial % 100,
    Processed,
    Timestamp,
  };
  return JSON.parse(JSON.stringify(tweet));
}
