"""One module for each part of the site. A page calls the service and renders a template."""
