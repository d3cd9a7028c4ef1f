// What the examples use of Node.js, for the type check. Not every Node.js package has its types.
declare const process: { argv: string[]; exitCode?: number };
