"""The one way that work runs in another process: for a build, for verify and for the site's workers."""
