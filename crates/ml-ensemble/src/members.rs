//! The ways to list the members of a vote or a stack.

use ml_core::{ClassModel, Classifier, Fitted, Label};

use crate::Either;

/// A list of estimators or of fitted models: an array or `Vec` of one type, or a tuple of up to
/// eight different types.
pub trait Members {
    /// The type that they all have in the ensemble.
    type Member;

    /// The members, in order.
    fn into_members(self) -> Vec<Self::Member>;
}

impl<T> Members for Vec<T> {
    type Member = T;

    fn into_members(self) -> Vec<T> {
        self
    }
}

impl<T, const N: usize> Members for [T; N] {
    type Member = T;

    fn into_members(self) -> Vec<T> {
        self.into()
    }
}

macro_rules! tuples {
    ($only:ident $value:ident) => {
        impl<$only> Members for ($only,) {
            type Member = $only;

            fn into_members(self) -> Vec<$only> {
                vec![self.0]
            }
        }
    };
    ($head:ident $first:ident, $($tail:ident $rest:ident),+) => {
        impl<$head, $($tail),+> Members for ($head, $($tail),+) {
            type Member = Either<$head, <($($tail,)+) as Members>::Member>;

            fn into_members(self) -> Vec<Self::Member> {
                let ($first, $($rest),+) = self;
                let rest = ($($rest,)+).into_members().into_iter().map(Either::Second);
                std::iter::once(Either::First($first)).chain(rest).collect()
            }
        }

        tuples!($($tail $rest),+);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h);

/// What `fit` returns, as a member of a vote among models that are already fitted.
pub trait FittedMember {
    /// The model inside.
    type Model;
    /// A classifier's labels; `()` for a regressor.
    type Labels;

    /// The model and its labels.
    fn into_parts(self) -> (Self::Model, Self::Labels);
}

impl<M: ClassModel, L: Label> FittedMember for Classifier<M, L> {
    type Model = M;
    type Labels = Vec<L>;

    fn into_parts(self) -> (M, Vec<L>) {
        Classifier::into_parts(self)
    }
}

impl<M> FittedMember for Fitted<M> {
    type Model = M;
    type Labels = ();

    fn into_parts(self) -> (M, ()) {
        (self.into_inner(), ())
    }
}

impl<A: FittedMember, B: FittedMember<Labels = A::Labels>> FittedMember for Either<A, B> {
    type Model = Either<A::Model, B::Model>;
    type Labels = A::Labels;

    fn into_parts(self) -> (Self::Model, A::Labels) {
        match self {
            Self::First(inner) => {
                let (model, labels) = inner.into_parts();
                (Either::First(model), labels)
            }
            Self::Second(inner) => {
                let (model, labels) = inner.into_parts();
                (Either::Second(model), labels)
            }
        }
    }
}
