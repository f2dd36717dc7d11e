// SPDX-License-Identifier: MIT
// Usage: node trace_processor.js DIRECTORY
//
// Runs the web worker of Perfetto's UI, with its requests on standard input and its replies on
// standard output.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

const directory = process.argv[2];

/** How the worker gets its WebAssembly. */
class FileRequest {
  /** @type {Buffer | null} */
  response = null;

  /**
   * @param {string} _method
   * @param {string} name
   */
  open(_method, name) {
    this.response = fs.readFileSync(path.join(directory, name));
  }

  send() {}
}

/** @typedef {{onmessage: (message: {data: unknown}) => void}} Receiver */

/** @type {Receiver & {location: {href: string}}} */
const worker = { location: { href: "" }, onmessage() {} };
/** @type {Receiver & {postMessage: (reply: Uint8Array) => void}} */
const port = { onmessage() {}, postMessage: (reply) => void process.stdout.write(reply) };

console.log = console.error;
Object.assign(globalThis, { self: worker, importScripts() {}, XMLHttpRequest: FileRequest });
vm.runInThisContext(fs.readFileSync(path.join(directory, "engine_bundle.js"), "utf8"));
worker.onmessage({ data: port });
process.stdin.on("data", (data) => port.onmessage({ data }));
