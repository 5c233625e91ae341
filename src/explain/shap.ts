/** On the `'raw'` scale: a row's values and the base value add up to each of its outputs. */
export interface ShapValues {
  /** [row][output][feature] */
  readonly values: number[][][];
  /** [output] the mean output, with each leaf counted by its training weight. */
  readonly baseValues: number[];
}
