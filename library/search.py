"""Searches the Library's items by the words in their slug, name and description."""

from django.db.models import Case, IntegerField, QuerySet, Value, When

from library.models import Item


def words_of(slug: str, name: str, description: str) -> str:
    """Return the text to store in `Item.words`."""
    return f"{slug} {name}\n{description}".lower()


def search(items: QuerySet[Item], query: str) -> QuerySet[Item]:
    """Return the items that have every word, best first, each with a `score`.

    An exact slug scores highest, then a match in the slug, then one in the name.
    """
    words = query.lower().split()[:10]
    if not words:
        return items.annotate(score=Value(0)).order_by("slug", "scope")
    for word in words:
        items = items.filter(words__contains=word)
    score = Case(
        When(slug="-".join(words), then=4),
        When(slug__contains=words[0], then=3),
        When(name__icontains=words[0], then=2),
        default=1,
        output_field=IntegerField(),
    )
    return items.annotate(score=score).order_by("-score", "slug", "scope")
