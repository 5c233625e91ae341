import assert from 'node:assert/strict';

export function assertClose(actual, expected, tolerance, what = 'value') {
  assert.ok(
    Math.abs(actual - expected) <= tolerance,
    `${what}: ${actual} is not within ${tolerance} of ${expected}`,
  );
}

export function assertAllClose(actual, expected, tolerance, what = 'value') {
  assert.equal(actual.length, expected.length);
  for (let i = 0; i < expected.length; i++)
    assertClose(actual[i], expected[i], tolerance, `${what} ${i}`);
}
