"""Observes commits, and asks git questions so that nothing in a repository can make us run code.

`watch` notes each repository's `refs` when work starts. If one has moved at the end, `commits` lists what is new,
`origins` tells what was made here from what was fetched, and `forbidden` finds committed edits to forbidden files.
`repository`, `index` and `ignore` read git's files directly, and serve the file observer too. Git itself is run only
through `command`: by `history` for the commit graph, and by `remote` for what was pushed.
"""
