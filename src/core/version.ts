/** The version in package.json, which a test holds this to. */
export const LIBRARY_VERSION = '0.2.0';
