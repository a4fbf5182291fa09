/* Names for jobs that are easy to type. Free the results. */
#pragma once

/* The first few words of valid UTF-8, in lower case and joined by hyphens. */
char *name_from_words(const char *text);

/* "shop" from …/shop.git, …/shop/.git or …/shop/state.json */
char *name_from_source(const char *label);
