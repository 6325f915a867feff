// Package sqlite is a thin binding on modernc.org/sqlite/lib, and the only code that touches its memory.
//
// It exists because the stock driver's virtual table API hides collations and whole IN lists, has no
// eponymous tables, drops the identity of errors and takes a global lock on every call.
//
// Go memory is never handed to the library, nor the library's memory to callers: text and blobs are copied
// both ways. An error that a callback returns comes back unchanged from the call that ran it, and a panic in
// a callback comes back as an error. A Conn and all that it made belong to one goroutine at a time.
package sqlite
