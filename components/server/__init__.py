"""The Dash app, its routes, who may use them, and the protocol with the browser."""
