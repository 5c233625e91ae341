// Stands for node:assert/strict in a page.
import assert from 'assert/build/assert.js';

export default assert.strict;
