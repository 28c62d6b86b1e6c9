"""From a view to library calls, their execution in the background, and cards' contents."""
