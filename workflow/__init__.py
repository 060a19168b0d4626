"""Library code for the steps of project.yml. It is not included in the wheel."""
