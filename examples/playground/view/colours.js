const CLASSES = [
  [59, 130, 246],
  [249, 105, 76],
  [20, 184, 146],
  [234, 179, 8],
  [168, 95, 247],
  [236, 92, 173],
  [132, 176, 32],
  [120, 134, 156],
];
/** From low values to high. */
export const RAMP = [
  [76, 48, 190],
  [59, 130, 246],
  [20, 184, 146],
  [250, 204, 70],
  [249, 105, 76],
];

export const css = (rgb) => `rgb(${rgb.join(' ')})`;

export const classColour = (index) => CLASSES[index % CLASSES.length];

export function rampColour(share) {
  const position = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[stop].map((from, i) => from + (RAMP[stop + 1][i] - from) * (position - stop));
}
