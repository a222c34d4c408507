"""The reporter's pages.

An area is a package here, named in `rendering.AREAS`, with `templates/`, `locales/<language>.toml` and
`static/`. Its templates are `<area>/name.html`, its texts `<area>.key` and its files
`asset("<area>/name.css")`. `app` includes its routers, behind the sign-in.
"""
