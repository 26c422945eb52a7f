"""`peerage doctor`: tries each part, and says how to mend what fails."""
