/** Options for a test that `npm test` skips and `npm run check:release` runs. */
export const RELEASE = { tags: ['release'] };

export const releaseIf = (condition: boolean) => (condition ? RELEASE : {});
