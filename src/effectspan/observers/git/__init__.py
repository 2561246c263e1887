"""Observes commits, and asks git questions so that nothing in a repository can make us run code.

`watch` notes each repository's `refs` when work starts. If one has moved at the end, `commits` lists what is new,
`origins` tells what was made here from what was fetched, and `forbidden` finds committed edits to forbidden files.
`repository`, `index` and `ignore` read git's files directly, and serve the file observer too. Git itself is run only
through `command`: by `history` for the commit graph, and by `remote` for what was pushed.

Nested repositories are looked for among the shallowest names under the roots, and above each file that changed. Between
runs that overlap, a commit goes to the one that wrote its files. Commits in a work tree that was there before the run,
and is outside the scope, are not work.
"""
