export const formatNumber = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const formatCount = (count) => count.toLocaleString('en');

export const formatSeconds = (seconds) =>
  seconds < 1 ? `${formatNumber(seconds * 1000)} ms` : `${formatNumber(seconds)} s`;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;
