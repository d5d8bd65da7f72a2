#!/usr/bin/env node
// Node opens its inspector on SIGUSR1, which batch systems send, so this comes before anything is loaded.
process.on("SIGUSR1", () => {});

void import("./program.js").then(({ runProgram }) => runProgram(process.argv.slice(2)));
